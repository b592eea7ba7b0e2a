"""Tables, charts, forms, summaries and access, which the pages of both apps use."""
