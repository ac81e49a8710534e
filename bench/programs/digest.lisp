;;;; Hashes a buffer with MD5, and takes it through Base64 and UTF-8.
;;;;
;;;; Debian packages: cl-md5 cl-base64 cl-babel

(eval-when (:execute)
  (load (merge-pathnames "loader.lisp" *load-truename*) :verbose nil)
  (time-this-program "md5" "cl-base64" "babel"))

(defpackage :digest-workload (:use :cl))
(in-package :digest-workload)

(defun mix (sum n)
  (logand (+ (* sum 31) n) #xffffff))

(defparameter *text*
  (with-output-to-string (out)
    (dotimes (i 5000)
      (format out "Gr~Cn ~D ~C " (code-char 252) i (code-char (+ 945 (mod i 20)))))))

(defun run ()
  (let ((sum 0))
    (dotimes (i 60 sum)
      (let* ((octets (babel:string-to-octets *text* :encoding :utf-8))
             (again (base64:base64-string-to-usb8-array (base64:usb8-array-to-base64-string octets))))
        (assert (string= *text* (babel:octets-to-string again :encoding :utf-8)))
        (loop for octet across (md5:md5sum-sequence again)
              do (setf sum (mix sum octet)))))))
