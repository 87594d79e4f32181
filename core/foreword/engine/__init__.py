"""Front-end-independent input logic: one `Engine` per user, one `InputContext` per document."""
