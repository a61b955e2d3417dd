use crate::scanner::Scanner;
use std::collections::BTreeMap;

pub fn parse(text: &str) -> Result<BTreeMap<&str, &str>, String> {
    let mut scanner = Scanner::new(text);
    let mut settings = BTreeMap::new();
    while let Some(next) = scanner.peek() {
        if next.is_whitespace() {
            scanner.advance();
        } else if next == '#' {
            scanner.skip_line();
        } else {
            let key = scanner.until(&['=', '\n']);
            if scanner.peek() != Some('=') {
                return Err(format!("{key} has no value"));
            }
            scanner.advance();
            settings.insert(key, scanner.until(&['#', '\n']));
        }
    }
    Ok(settings)
}

#[test]
fn comments_are_ignored() {
    assert_eq!(parse("# top\nport = 80 # http\n").unwrap()["port"], "80");
}

#[test]
fn a_key_needs_a_value() {
    assert!(parse("port\n").is_err());
}
