#[derive(Default)]
pub struct Seen(Vec<String>);

impl Seen {
    pub fn is_new(&mut self, name: String) -> bool {
        if self.0.contains(&name) {
            return false;
        }
        self.0.push(name);
        true
    }
}
