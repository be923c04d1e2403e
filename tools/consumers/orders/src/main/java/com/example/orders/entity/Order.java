package com.example.orders.entity;

public record Order(String id, String userId, String sku, int quantity) {}
