"""Bird species, from a few photos and what is known of them."""
