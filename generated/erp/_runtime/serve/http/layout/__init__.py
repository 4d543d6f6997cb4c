"""What every page shares, and the start page, which a server has even if nobody signs in."""
