const SKU = /^[A-Z]{2,4}-\d{1,6}$/;
const WORDS = /^([A-Za-z0-9]+[ -]?)+$/;

module.exports = {
  sku: { required: true, pattern: SKU },
  title: { required: true, longest: 80, pattern: WORDS },
  brand: { longest: 30, pattern: WORDS },
};
