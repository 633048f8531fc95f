//! Every test of odsh. They share one binary because linking each one costs seconds.

mod architecture;
mod conformance;
mod render;
mod stdlib;
mod support;
