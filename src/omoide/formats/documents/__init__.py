"""Documents with a structure: each format gives blocks, and `blocks` makes passages of them."""
