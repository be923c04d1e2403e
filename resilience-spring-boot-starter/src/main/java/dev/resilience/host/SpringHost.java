package dev.resilience.host;

import dev.resilience.context.Contexts;
import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.Host;
import dev.resilience.core.internal.Outcome;
import dev.resilience.core.internal.Repeatability;
import dev.resilience.retry.RepeatChecks;
import dev.resilience.security.Users;
import dev.resilience.transaction.Transactions;
import dev.resilience.web.HttpErrors;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Answers the core's questions from whichever of Spring's libraries the application has. */
public final class SpringHost implements Host {
    public static final String SECURITY_TYPE = "org.springframework.security.core.Authentication";
    public static final boolean HAS_SECURITY = isPresent(SECURITY_TYPE);
    public static final boolean HAS_TRANSACTIONS = isPresent("org.springframework.transaction.TransactionManager");
    static final boolean HAS_WEB = isPresent("org.springframework.web.ErrorResponse");

    private final Failures failures;
    private final boolean knowsUsers;
    private final boolean knowsTenants;

    public SpringHost(Failures failures, boolean knowsUsers, boolean knowsTenants) {
        this.knowsUsers = knowsUsers;
        this.knowsTenants = knowsTenants;
        this.failures = failures;
    }

    private static boolean isPresent(String type) {
        return ClassUtils.isPresent(type, SpringHost.class.getClassLoader());
    }

    @Override
    public boolean knowsUsers() {
        return knowsUsers;
    }

    @Override
    public boolean knowsTenants() {
        return knowsTenants;
    }

    @Override
    public String adviceOnCallers() {
        return "Say who is calling with one bean: @Bean CallerResolver callers() { return (request, principal) ->"
                + " principal == null ? null : new CallerResolver.Caller(principal.getName(), null); } The principal"
                + " is Spring Security's, or else the servlet request's. The resolver can also read the user and the"
                + " tenant from a ThreadLocal or request attribute that a filter or HandlerInterceptor has set."
                + " No resolver is needed for Spring Security's users, or for a tenant that resilience.http.tenant"
                + " names, such as claim:tenant_id.";
    }

    @Override
    public @Nullable String user() {
        return HAS_SECURITY ? Users.current() : null;
    }

    @Override
    public Outcome classify(Throwable error) {
        return failures.classify(error);
    }

    @Override
    public boolean isApplicationAnswer(Throwable error) {
        return failures.isApplicationAnswer(error);
    }

    @Override
    public boolean deniesAccess(Throwable error) {
        return failures.deniesAccess(error);
    }

    @Override
    public boolean showsWithdrawal(Throwable error) {
        return Withdrawals.include(error);
    }

    @Override
    public long retryAfterNanos(Throwable error) {
        return HAS_WEB ? HttpErrors.retryAfterNanos(error) : 0;
    }

    @Override
    public UnaryOperator<Runnable> captureContext() {
        return Contexts.capture();
    }

    @Override
    public boolean inTransaction() {
        return HAS_TRANSACTIONS && Transactions.isActive();
    }

    @Override
    public Repeatability repeatability(Call call, boolean idempotent, boolean suspendsTransaction) {
        return RepeatChecks.of(call, idempotent, suspendsTransaction);
    }

    @Override
    public boolean transactionDoomed() {
        return HAS_TRANSACTIONS && Transactions.isRollbackOnly();
    }
}
