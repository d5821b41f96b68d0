"""An estimate of SPICE that needs no Java. docs/method.md has the method and its error."""
