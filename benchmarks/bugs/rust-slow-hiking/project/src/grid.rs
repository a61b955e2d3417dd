use std::fmt;
use std::hash::{Hash, Hasher};

const SHEET_METRES: u32 = 100_000;
const SQUARE_METRES: u32 = 10;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Square {
    sheet: (u32, u32),
    east: u32,
    north: u32,
}

impl Square {
    pub fn containing(east: u32, north: u32) -> Self {
        Self {
            sheet: (east / SHEET_METRES, north / SHEET_METRES),
            east: east % SHEET_METRES / SQUARE_METRES,
            north: north % SHEET_METRES / SQUARE_METRES,
        }
    }
}

impl Hash for Square {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.sheet.hash(state);
    }
}

impl fmt::Display for Square {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (x, y) = self.sheet;
        write!(f, "{x}{y} {:04} {:04}", self.east, self.north)
    }
}
