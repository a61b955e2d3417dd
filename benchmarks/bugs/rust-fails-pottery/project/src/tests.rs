use crate::materials::Shelf;
use crate::recipe::Recipe;

fn kilo_of(text: &str) -> u32 {
    Recipe::parse(text).cost(&Shelf::studio(), 1000)
}

#[test]
fn shares_add_up() {
    assert_eq!(Recipe::parse("Silica 30, wood ash 70").total(), 100);
}

#[test]
fn satin_white() {
    assert_eq!(kilo_of("feldspar 50, Silica 30, Kaolin 20"), 245);
}

#[test]
fn ash_glaze() {
    assert_eq!(kilo_of("Feldspar 40, wood ash 60"), 100);
}

#[test]
fn midnight_blue() {
    assert_eq!(kilo_of("Feldspar 60, Silica 38, cobalt oxide 2"), 406);
}
