pub struct Scanner<'a> {
    rest: &'a str,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Scanner { rest: text }
    }

    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn advance(&mut self) {
        if let Some(next) = self.peek() {
            self.rest = &self.rest[next.len_utf8()..];
        }
    }

    pub fn skip_line(&mut self) {
        while self.peek() != Some('\n') {
            self.advance();
        }
    }

    pub fn until(&mut self, stops: &[char]) -> &'a str {
        let end = self.rest.find(stops).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(end);
        self.rest = rest;
        taken.trim()
    }
}
