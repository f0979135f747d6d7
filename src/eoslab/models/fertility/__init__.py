"""The length model behind the `fertility` stop rule."""
