"""What spans files: ids, versions, edges and standing. Needs neither the index nor a model."""
