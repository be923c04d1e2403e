/** What shoppers say about a product (P2). */
@NullMarked
package dev.resilience.shop.comments;

import org.jspecify.annotations.NullMarked;
