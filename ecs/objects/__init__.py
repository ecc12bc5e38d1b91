"""A game's own objects, kept in step with entities: tweens, bindings, and the mirrors that sprites and esper use."""
