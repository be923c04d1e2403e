package dev.resilience.shop;

class ShopOnH2Test extends ShopContract {}
