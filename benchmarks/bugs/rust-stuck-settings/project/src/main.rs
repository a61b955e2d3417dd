mod parser;
mod scanner;

const FILES: [(&str, &str); 3] = [
    ("base", "# shared\nworkers = 4\nlog = info\n"),
    ("staging", "workers = 2\nlog = debug # for now"),
    ("production", "workers = 16\nlog = warn"),
];

fn main() -> Result<(), String> {
    for (name, text) in FILES {
        for (key, value) in parser::parse(text)? {
            println!("{name}.{key} = {value}");
        }
    }
    Ok(())
}
