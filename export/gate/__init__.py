"""The accuracy gate, which runs the box's own recognisers on held-out pages."""
