use crate::version::Version;

pub fn choose<'a>(installed: &str, releases: &[&'a str]) -> Option<&'a str> {
    let current = Version::parse(installed)?;
    releases
        .iter()
        .filter_map(|&name| Some((Version::parse(name)?, name)))
        .filter(|(version, _)| version.major == current.major && *version > current)
        .max()
        .map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::choose;

    #[test]
    fn takes_a_patch() {
        assert_eq!(choose("1.2.0", &["1.2.1", "1.2.3"]), Some("1.2.3"));
    }

    #[test]
    fn stays_on_its_major() {
        assert_eq!(choose("1.2.0", &["2.0.0"]), None);
    }

    #[test]
    fn takes_the_newest() {
        assert_eq!(choose("1.2.0", &["1.2.7", "1.4.1"]), Some("1.4.1"));
    }
}
