#ifndef HOSTACL_ACLNN_UTIL_H
#define HOSTACL_ACLNN_UTIL_H

#define ACLNN_API __attribute__((visibility("default")))

#endif
