//! The plugin with the shipped rules.

gicombine_plugin::plugin!(gicombine::TARGETS);
