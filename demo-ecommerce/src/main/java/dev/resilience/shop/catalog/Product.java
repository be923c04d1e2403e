package dev.resilience.shop.catalog;

public record Product(long id, String name, String category, String description, int priceCents) {}
