//! Every test of odsh. They share one binary because linking each one costs seconds.

mod architecture;
mod conformance;
mod execution;
mod frames;
mod reference;
mod render;
mod stdlib;
mod support;
