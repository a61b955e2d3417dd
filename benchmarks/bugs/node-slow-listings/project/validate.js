function check(value, rule) {
  if (!value) return rule.required ? "is missing" : null;
  if (rule.longest && value.length > rule.longest) return "is too long";
  if (rule.pattern && !rule.pattern.test(value)) return "is not in the right form";
  return null;
}

exports.validate = function validate(record, schema) {
  return Object.entries(schema).flatMap(([field, rule]) => {
    const problem = check(record[field], rule);
    return problem ? [`${field} ${problem}`] : [];
  });
};
