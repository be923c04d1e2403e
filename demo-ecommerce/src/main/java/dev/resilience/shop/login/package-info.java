/** Who may do what: shoppers log in with a form, and the operator with HTTP Basic. */
@NullMarked
package dev.resilience.shop.login;

import org.jspecify.annotations.NullMarked;
