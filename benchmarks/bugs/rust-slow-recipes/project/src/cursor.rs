pub struct Cursor {
    text: String,
    position: usize,
}

impl Cursor {
    pub fn new(text: &str) -> Self {
        let text = text.replace(|c: char| !c.is_ascii(), "?");
        Self { text, position: 0 }
    }

    pub fn peek(&self) -> Option<char> {
        self.text.chars().nth(self.position)
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> String {
        let mut taken = String::new();
        while let Some(c) = self.peek().filter(|&c| wanted(c)) {
            taken.push(c);
            self.position += 1;
        }
        taken
    }
}
