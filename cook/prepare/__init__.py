"""The first stage of a cook: deciding what is cooked, where it stands, and what is solid."""
