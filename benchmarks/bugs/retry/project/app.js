async function retry(job, tries) {
  for (let left = tries; ; left--) {
    try {
      return job();
    } catch (error) {
      if (left <= 1) throw error;
    }
  }
}

module.exports = { retry };

if (require.main === module) {
  let calls = 0;
  retry(async () => (++calls < 2 ? Promise.reject(new Error("busy")) : "saved"), 3).then(console.log);
}
