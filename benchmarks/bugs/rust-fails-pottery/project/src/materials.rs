pub struct Material {
    pub name: String,
    pub pence_per_kilo: u32,
}

pub struct Shelf {
    materials: Vec<Material>,
}

impl Shelf {
    pub fn new(prices: &[(&str, u32)]) -> Self {
        let mut materials: Vec<Material> = prices
            .iter()
            .map(|&(name, pence_per_kilo)| Material {
                name: name.trim().to_string(),
                pence_per_kilo,
            })
            .collect();
        materials.sort_by_key(|m| m.name.clone());
        Self { materials }
    }

    pub fn studio() -> Self {
        Self::new(&[
            ("Silica", 200),
            ("Whiting", 150),
            ("Kaolin", 300),
            ("Feldspar", 250),
            ("cobalt oxide", 9000),
            ("Rutile", 1200),
            ("Dolomite", 180),
            ("Talc", 220),
        ])
    }

    pub fn find(&self, name: &str) -> Option<&Material> {
        let wanted = name.to_lowercase();
        self.materials
            .binary_search_by_key(&wanted, |m| m.name.to_lowercase())
            .ok()
            .map(|position| &self.materials[position])
    }
}
