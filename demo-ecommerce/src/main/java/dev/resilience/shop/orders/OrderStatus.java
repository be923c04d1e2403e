package dev.resilience.shop.orders;

/** Each change of status is one conditional update of the order's row, so only one of two racing changes takes effect. */
public enum OrderStatus {
    /** Holds its stock until it is paid or expires. */
    UNPAID,
    /** A charge was begun, and its outcome is not known yet. */
    PENDING,
    /** The gateway declined or rejected the charge. The order can be paid again until it expires. */
    DECLINED,
    PAID,
    /** Was not paid in time, and has given its stock back. */
    EXPIRED
}
