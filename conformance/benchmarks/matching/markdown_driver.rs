//! Renders a generated Markdown document as HTML.

use pulldown_cmark::{Options, Parser, html};

const SECTION: &str = r#"
## A *heading* with `code`

Some **strong** and _light_ text, a [link](docs/page.md "title"), a [reference][id] &amp; an
entity, <span>inline HTML</span>, ~~a deletion~~ and an escaped \* star.

> A quotation
> - with a list
>   1. and another inside it

- [x] done
- [ ] to do, with a note[^note]

```c
if (a < b && c) return "text";
```

| left | right |
|:-----|------:|
| one  | *two* |

[id]: other.md
[^note]: The note.
"#;

fn main() {
    let document = SECTION.repeat(2000);
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS;
    let mut page = String::new();
    html::push_html(&mut page, Parser::new_ext(&document, options));
    println!("{}", page.len());
}
