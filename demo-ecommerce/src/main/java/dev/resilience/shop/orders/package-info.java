/** Shows open orders (P0) and past ones (P1). There is no fallback: a made-up answer is worse than "try later". */
@NullMarked
package dev.resilience.shop.orders;

import org.jspecify.annotations.NullMarked;
