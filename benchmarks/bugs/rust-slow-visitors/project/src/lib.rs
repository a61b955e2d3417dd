mod seen;

pub fn count(log: impl Iterator<Item = u32>) -> usize {
    let mut seen = seen::Seen::default();
    log.filter(|visitor| seen.is_new(format!("visitor-{visitor}"))).count()
}

#[test]
fn counts_each_once() {
    assert_eq!(count((0..40_000).map(|line| line % 20_000)), 20_000);
}
