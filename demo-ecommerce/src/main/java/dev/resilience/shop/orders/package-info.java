/** After the sale (P1). These have no fallback, because a made-up answer about an order is worse than "try later". */
@NullMarked
package dev.resilience.shop.orders;

import org.jspecify.annotations.NullMarked;
