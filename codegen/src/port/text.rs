//! A pretty printer that wraps lists at `MAX_LINE_WIDTH` columns.

const MAX_LINE_WIDTH: usize = 100;

/// A list between `head` and `tail`. If it exceeds the line width, each item gets its own line.
#[derive(Clone, Debug)]
pub(crate) struct Doc {
    head: String,
    items: Vec<Doc>,
    tail: String,
}

/// The formatting conventions of a language.
pub(crate) struct Style {
    pub indent: &'static str,
    /// The separator after the last item of a wrapped list.
    pub trailing_comma: &'static str,
}

impl<T: Into<String>> From<T> for Doc {
    fn from(text: T) -> Self {
        Self::list(text, [], "")
    }
}

impl Doc {
    pub fn list(
        head: impl Into<String>,
        items: impl IntoIterator<Item = Self>,
        tail: &str,
    ) -> Self {
        Self { head: head.into(), items: items.into_iter().collect(), tail: tail.into() }
    }

    /// Adds `before` and `after` around the text.
    pub fn surround(mut self, before: &str, after: &str) -> Self {
        self.head.insert_str(0, before);
        self.tail.push_str(after);
        self
    }

    /// Renders the text on one line.
    pub fn render_flat(&self) -> String {
        let items: Vec<_> = self.items.iter().map(Self::render_flat).collect();
        format!("{}{}{}", self.head, items.join(", "), self.tail)
    }
}

impl Style {
    /// Renders `text` at indentation level `depth`, wrapping it where necessary.
    pub fn render_lines(&self, text: impl Into<Doc>, depth: usize) -> String {
        let (text, margin) = (text.into(), self.indent.repeat(depth));
        let flat = text.render_flat();
        if margin.len() + flat.len() <= MAX_LINE_WIDTH || text.items.is_empty() {
            return format!("{margin}{flat}\n");
        }
        let last = text.items.len() - 1;
        let items = text.items.into_iter().enumerate().map(|(index, item)| {
            let comma = if index == last { self.trailing_comma } else { "," };
            self.render_lines(item.surround("", comma), depth + 1)
        });
        let items: String = items.collect();
        format!("{margin}{}\n{items}{margin}{}\n", text.head, text.tail)
    }

    /// Indents each non-empty line of `text` by one level.
    pub fn indent_lines(&self, text: &str) -> String {
        let margin = |line: &str| if line.is_empty() { "" } else { self.indent };
        text.lines().map(|line| format!("{}{line}\n", margin(line))).collect()
    }
}

/// Formats an integer literal. Large values are usually masks or tags, so they are hexadecimal.
pub(crate) fn format_integer(value: u64) -> String {
    if value > 1 << 16 { format!("{value:#x}") } else { value.to_string() }
}

/// Formats `bytes` for a string literal, applying `escape` to all but letters and digits.
pub(crate) fn escape_bytes(bytes: &[u8], escape: impl Fn(u8) -> String) -> String {
    let format_byte = |&byte: &u8| {
        if byte.is_ascii_alphanumeric() { char::from(byte).to_string() } else { escape(byte) }
    };
    bytes.iter().map(format_byte).collect()
}

/// Splits `doc` into lines, replacing control characters, which some compilers treat as newlines.
pub(crate) fn doc_lines(doc: &str) -> impl Iterator<Item = String> {
    doc.lines().map(|line| line.replace(char::is_control, " ").trim_end().to_owned())
}
