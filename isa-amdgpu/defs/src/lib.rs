//! AMDGPU processors, encodings and instructions, declared for opsmith.
