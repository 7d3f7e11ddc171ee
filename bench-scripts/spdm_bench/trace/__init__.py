"""Records the messages between the guest and one device, decodes them and shows them."""
