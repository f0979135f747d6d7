"""Tables, figures and the page, for any study."""
