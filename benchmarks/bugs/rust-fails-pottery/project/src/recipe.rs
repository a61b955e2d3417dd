use crate::materials::Shelf;

pub struct Recipe {
    parts: Vec<(String, u32)>,
}

impl Recipe {
    pub fn parse(text: &str) -> Self {
        let parts = text
            .split(',')
            .filter_map(|part| {
                let (name, share) = part.trim().rsplit_once(' ')?;
                Some((name.to_string(), share.parse().ok()?))
            })
            .collect();
        Self { parts }
    }

    pub fn total(&self) -> u32 {
        self.parts.iter().map(|(_, share)| share).sum()
    }

    /// Materials that the studio does not stock are brought by the potter and not charged.
    pub fn cost(&self, shelf: &Shelf, grams: u32) -> u32 {
        let weighted: u32 = self
            .parts
            .iter()
            .map(|(name, share)| shelf.find(name).map_or(0, |m| m.pence_per_kilo * share))
            .sum();
        weighted * grams / self.total() / 1000
    }
}
