/** Each shopper's cart (P0). */
@NullMarked
package dev.resilience.shop.cart;

import org.jspecify.annotations.NullMarked;
