package dev.resilience.shop.checkout;

import dev.resilience.annotation.BusinessError;
import dev.resilience.shop.cart.Cart;
import java.util.Locale;

/** The cart is not the one that the shopper was shown, perhaps because another tab has changed or ordered it. */
@BusinessError
class CartChangedException extends RuntimeException {
    private final Cart cart;

    CartChangedException(Cart cart) {
        super(
                cart.lines().isEmpty()
                        ? "Your cart is empty."
                        : String.format(
                                Locale.US,
                                "Your cart has changed. Its total is now $%,.2f.",
                                cart.totalCents() / 100.0));
        this.cart = cart;
    }

    Cart cart() {
        return cart;
    }
}
