//! The flame graph, rendered by inferno.
//!
//! Inferno receives frame indexes instead of names, and the page's script inserts the names as
//! text. Names therefore need no escaping for the folded format or XML, and each name is stored
//! only once.

use std::cmp::Reverse;
use std::io;

use inferno::flamegraph::{self, Direction, Options};

use super::stacks::Stacks;
use crate::codecs::NameId;

/// Maximum number of frames. The limit keeps zooming smooth in a browser, and the page small enough
/// for email.
const MAX_FRAMES: usize = 6000;
const MAX_DEPTH: usize = 128;
const FRAME_HEIGHT: usize = 20;

/// The widest frames of the stacks, in preorder.
pub(super) struct FlameGraph {
    pub frames: Vec<FlameFrame>,
    /// The number of omitted frames that have samples.
    pub omitted_count: usize,
    /// The samples of all stacks.
    samples: u128,
}

pub(super) struct FlameFrame {
    pub name: NameId,
    pub depth: usize,
    /// Its inclusive samples in the profile and in the baseline.
    pub samples: [u128; 2],
}

impl FlameGraph {
    pub fn new(stacks: &Stacks) -> Self {
        let samples = stacks.sum_inclusive_samples();
        let mut selected: Vec<_> =
            (1..samples.len()).filter(|&node| samples[node][0] > 0).collect();
        let node_count = selected.len();
        // A parent is at least as wide as its children and has a lower index, so it is selected
        // first.
        let width = |node: usize| Reverse(samples[node][0]);
        if node_count > MAX_FRAMES {
            selected.select_nth_unstable_by_key(MAX_FRAMES, |&node| (width(node), node));
            selected.truncate(MAX_FRAMES);
        }
        let order = stacks.sort_preorder(selected, width).into_iter();
        let frames = order.filter(|&(_, depth)| depth <= MAX_DEPTH).map(|(node, depth)| {
            FlameFrame { name: stacks.nodes[node].name, depth, samples: samples[node] }
        });
        let frames: Vec<_> = frames.collect();
        let omitted_count = node_count - frames.len();
        Self { frames, omitted_count, samples: samples[0][0] }
    }

    /// An `<svg>` element with one group per frame, whose title starts with `#` and the frame's
    /// index.
    pub fn render_svg(&self) -> io::Result<String> {
        if self.frames.is_empty() {
            return Ok(String::new());
        }
        let mut options = Options::default();
        options.direction = Direction::Inverted;
        options.frame_height = FRAME_HEIGHT;
        options.min_width = 0.0;
        options.deterministic = true;
        // In flame chart mode, inferno does not sort the input lines but reverses them, so they are
        // passed in reverse.
        options.flame_chart = true;
        let (lines, mut document) = (self.fold_stacks(), Vec::new());
        let lines = lines.iter().rev().map(String::as_str);
        flamegraph::from_lines(&mut options, lines, &mut document)?;

        // The page has its own title, style and script.
        let document = String::from_utf8_lossy(&document);
        let frames = (document.find(r#"<svg id="frames""#))
            .and_then(|start| document[start..].strip_suffix("</svg>"));
        Ok(frames.expect("inferno nests its frames last").into())
    }

    /// The folded stacks in postorder, which left-aligns the children of each frame. Samples of
    /// omitted frames go to their nearest ancestor, or to a final frame named `rest` if that
    /// ancestor is the root.
    fn fold_stacks(&self) -> Vec<String> {
        // Inferno sums counts in 64 bits, so the counts are scaled down until their total fits.
        let shift = (u128::BITS - self.samples.leading_zeros()).saturating_sub(63);
        let mut lines = Vec::new();
        let mut open_frames = vec![("rest".to_owned(), self.samples)];
        let mut close_frames = |open_frames: &mut Vec<(String, u128)>, depth| {
            let closed = open_frames.drain(depth..).rev().filter(|(_, own)| *own > 0);
            lines.extend(closed.map(|(stack, own)| format!("{stack} {}", own >> shift)));
        };
        for (index, frame) in self.frames.iter().enumerate() {
            close_frames(&mut open_frames, frame.depth);
            let (callers, own) = &mut open_frames[frame.depth - 1];
            *own -= frame.samples[0];
            let stack = match frame.depth {
                1 => format!("#{index}"),
                _ => format!("{callers};#{index}"),
            };
            open_frames.push((stack, frame.samples[0]));
        }
        close_frames(&mut open_frames, 0);
        lines
    }
}
