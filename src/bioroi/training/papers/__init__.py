"""The networks of the DRUnet and UBSegNet papers, as published. docs/papers.md lists what the papers leave open."""
