//! Tests of generated arena code. Expected bytes are derived from the rules of the language.

mod dependencies;
mod loss;
mod ownership;
mod sections;
mod support;
mod tables;
