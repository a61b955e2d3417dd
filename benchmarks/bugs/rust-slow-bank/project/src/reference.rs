use std::hash::{Hash, Hasher};

#[derive(Clone, Debug)]
pub struct Reference {
    pub branch: u16,
    pub day: u32,
    pub serial: u64,
    pub channel: String,
}

impl Reference {
    pub fn parse(text: &str, channel: &str) -> Option<Self> {
        let mut parts = text.split('/');
        Some(Reference {
            branch: parts.next()?.parse().ok()?,
            day: parts.next()?.parse().ok()?,
            serial: parts.next()?.parse().ok()?,
            channel: channel.to_owned(),
        })
    }
}

impl PartialEq for Reference {
    fn eq(&self, other: &Self) -> bool {
        self.branch == other.branch && self.day == other.day && self.serial == other.serial
    }
}

impl Eq for Reference {}

impl Hash for Reference {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.branch.hash(state);
        self.day.hash(state);
    }
}
