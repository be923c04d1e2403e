package dev.resilience.shop.cart;

import java.util.List;

/** The lines are in the order of their product ids. */
public record Cart(List<Line> lines, int totalCents) {
    public record Line(long productId, String name, int priceCents, int quantity) {}

    static Cart of(List<Line> lines) {
        return new Cart(
                lines,
                lines.stream()
                        .mapToInt(line -> line.priceCents() * line.quantity())
                        .sum());
    }
}
