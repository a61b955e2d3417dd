use crate::cursor::Cursor;
use std::collections::BTreeMap;

pub fn count(text: &str) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    let mut cursor = Cursor::new(text);
    while cursor.peek().is_some() {
        cursor.take_while(|c| !c.is_alphabetic());
        let word = cursor.take_while(char::is_alphabetic);
        if !word.is_empty() {
            *counts.entry(word.to_lowercase()).or_insert(0) += 1;
        }
    }
    counts
}
