package dev.resilience.internal.bootstrap;

import dev.resilience.core.RefusedException;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.SharedState;
import dev.resilience.internal.cache.DegradationTracker;
import dev.resilience.internal.context.ContextPropagation;
import dev.resilience.internal.context.TaskExecutors;
import dev.resilience.internal.failures.DataErrors;
import dev.resilience.internal.failures.DeletedOrForbiddenData;
import dev.resilience.internal.failures.ExceptionClassifier;
import dev.resilience.internal.failures.HttpErrors;
import dev.resilience.internal.http.IpRanges;
import dev.resilience.internal.kotlin.KotlinResults;
import dev.resilience.internal.methods.ResultExpression;
import dev.resilience.internal.overload.EventLoops;
import dev.resilience.internal.redis.RedisSupport;
import dev.resilience.internal.refusals.RefusalLog;
import dev.resilience.internal.retry.RepeatChecks;
import dev.resilience.internal.security.SecurityUsers;
import dev.resilience.internal.support.Libraries;
import dev.resilience.internal.transaction.Transactions;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/** Implements {@link Host} with whichever of Spring's libraries the application has. */
final class SpringHost implements Host {

    private final ExceptionClassifier failures;
    private final RedisSupport redis;
    private final DegradationTracker degradations;
    private final TaskExecutors executors;
    private final RefusalLog refusals;
    private final boolean knowsUsers;
    private final boolean knowsTenants;

    SpringHost(
            ExceptionClassifier failures,
            boolean knowsUsers,
            boolean knowsTenants,
            RedisSupport redis,
            DegradationTracker degradations,
            TaskExecutors executors,
            RefusalLog refusals) {
        this.failures = failures;
        this.knowsUsers = knowsUsers;
        this.knowsTenants = knowsTenants;
        this.redis = redis;
        this.degradations = degradations;
        this.executors = executors;
        this.refusals = refusals;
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
        return "Identify the caller with one bean: @Bean CallerResolver callers() { return (request, principal) ->"
                + " principal == null ? null : new CallerResolver.Caller(principal.getName(), null); } The principal"
                + " is Spring Security's, or else the servlet request's. The resolver can also read the user and the"
                + " tenant from a ThreadLocal or request attribute that a filter or HandlerInterceptor has set."
                + " No resolver is needed for Spring Security's users, or for a tenant that resilience.http.tenant"
                + " names, such as claim:tenant_id.";
    }

    @Override
    public @Nullable String user() {
        return Libraries.HAS_SECURITY ? SecurityUsers.current() : null;
    }

    @Override
    public String addressKey(String address) {
        return IpRanges.clientKey(address);
    }

    @Override
    public Outcome classify(Throwable error) {
        return failures.classify(error);
    }

    @Override
    public boolean isFailedResult(Object result) {
        return Libraries.HAS_WEB && HttpErrors.isFailedResult(result);
    }

    @Override
    public @Nullable Throwable exceptionIn(Object result) {
        return Libraries.HAS_KOTLIN ? KotlinResults.exceptionIn(result) : null;
    }

    @Override
    public Predicate<@Nullable Object> failWhen(String expression) {
        return ResultExpression.compile(expression, ResolvableType.NONE);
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
        return DeletedOrForbiddenData.isReportedBy(error);
    }

    @Override
    public long retryAfterNanos(Throwable error) {
        return Libraries.HAS_WEB ? HttpErrors.retryAfterNanos(error) : 0;
    }

    @Override
    public UnaryOperator<Runnable> captureContext() {
        return ContextPropagation.capture();
    }

    @Override
    public boolean inTransaction() {
        return Libraries.HAS_TRANSACTIONS && Transactions.isActive();
    }

    @Override
    public BooleanSupplier repeatability(Call call, boolean idempotent, boolean suspendsTransaction) {
        return RepeatChecks.of(call, idempotent, suspendsTransaction)::holds;
    }

    @Override
    public boolean transactionDoomed() {
        return Libraries.HAS_TRANSACTIONS && Transactions.isRollbackOnly();
    }

    @Override
    public void onDegraded(Call call) {
        degradations.record(call);
    }

    @Override
    public void onRefused(Call call, RefusedException refusal) {
        refusals.record(call, refusal);
    }

    @Override
    public SharedState sharedState() {
        return redis.limits();
    }

    @Override
    public boolean mayBlock() {
        return !EventLoops.includeThisThread();
    }

    @Override
    public boolean isWrapper(Throwable error) {
        return DataErrors.isWrapper(error);
    }

    @Override
    public boolean isBacklogged() {
        return executors.isBacklogged(Thread.currentThread());
    }
}
