pub struct Fix {
    pub east: u32,
    pub north: u32,
}

pub fn recorded(walker: u32, fixes: usize) -> Vec<Fix> {
    let mut seed = walker.wrapping_mul(2_654_435_761) | 1;
    let (mut east, mut north) = (321_000, 507_000);
    (0..fixes)
        .map(|_| {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            east += (seed >> 8) % (12 + walker * 2);
            north += (seed >> 20) % 40;
            Fix { east, north }
        })
        .collect()
}
