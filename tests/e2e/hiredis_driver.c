/* Counts through hiredis: hiredis_driver SOCKET. Prints each reply's number or error. */
#include <hiredis/hiredis.h>
#include <stdio.h>

int main(int argc, char **argv) {
    redisContext *redis = argc == 2 ? redisConnectUnix(argv[1]) : NULL;
    if (!redis || redis->err)
        return 1;

    const char *commands[] = {"SETNX n 41", "INCR n", "INCRBY n 8", "DECR n"};
    for (int i = 0; i < 4; i++)
        redisAppendCommand(redis, commands[i]);

    redisReply *reply;
    for (int i = 0; i < 4 && redisGetReply(redis, (void **)&reply) == REDIS_OK; i++) {
        if (reply->type == REDIS_REPLY_INTEGER)
            printf("%lld\n", reply->integer);
        else
            printf("%.9s\n", reply->str);
        freeReplyObject(reply);
    }
    redisFree(redis);
    return 0;
}
